"""What risq.Frame and risq.Column are made of, and the conversion of other libraries' data."""
