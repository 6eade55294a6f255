"""What risq.Live is made of."""
