"""What the estimators, risq.xgboost and the scorer share: their input, options and C models."""
