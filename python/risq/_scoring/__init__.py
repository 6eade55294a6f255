"""What risq.Scorer is made of."""
