"""Each step as its rule, the rule with numbers, and the result."""
