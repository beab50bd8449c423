"""Words that the terminal and the pictures share."""

METHODS = {"sgd": "SGD", "adam": "Adam", "rmsprop": "RMSprop", "lm": "Levenberg–Marquardt"}
