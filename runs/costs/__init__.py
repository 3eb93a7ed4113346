"""Money: prices, estimates, and the budget that no call may pass."""
