# LV-BERT's layers, eight of each type, in a regular order.
layers: [dynamic-conv, attention, feed-forward]
repeat: 8
