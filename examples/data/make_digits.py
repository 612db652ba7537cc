#!/usr/bin/env python3
"""Writes the two arrays, beside this script, from the copy of the data that scikit-learn ships."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

digits = load_digits()
for name, values in (("digits.npy", digits.data), ("digits_labels.npy", digits.target)):
    np.save(Path(__file__).with_name(name), np.array(values, np.uint8, order="C"))
