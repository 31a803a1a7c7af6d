"""From items to the exact prompt of each trial: distractors, order, labels and padding."""
