"""The picture of a network: its neurons in true order, and the connections between them."""

from visualize.figures.network.drawing import draw_network as draw_network
