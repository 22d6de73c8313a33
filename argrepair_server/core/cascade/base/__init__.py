"""What the steps and the engine share: rules, places, sites, effects and results."""
