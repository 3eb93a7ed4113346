"""What a model is asked: the prompts, and the calls that make one sample."""
