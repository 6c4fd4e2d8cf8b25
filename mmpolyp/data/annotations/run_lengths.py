"""The run-length codes of CVAT and Label Studio."""

import numpy as np


def decode_cvat(text: str, width: int, height: int) -> np.ndarray:
    """Runs go row by row through the box, and the first is of zeros."""
    runs = [int(run) for run in text.split(",")]
    if min(runs) < 0 or sum(runs) > width * height:
        raise ValueError(f"a mask's runs do not fit its box of {width}x{height}")
    pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    return np.pad(pixels, (0, width * height - len(pixels))).reshape(height, width)


def decode_label_studio(stream: list[int], width: int, height: int) -> np.ndarray:
    """The painted pixels of a bit stream that holds height x width x RGBA. Alpha is the paint, and has soft edges.

    The header gives the count of values, their width in bits, and four widths that a run's length may have. Each run
    is a flag, the choice of width, its length less one, and then one repeated value or that many values.
    """
    bits = f"{int.from_bytes(bytes(stream), 'big'):0{8 * len(stream)}b}"
    count, value_bits = int(bits[:32], 2), int(bits[32:37], 2) + 1
    if count != 4 * width * height:
        raise ValueError(f"a brush holds {count // 4} pixels, and its frame is {width}x{height}")
    length_bits = [int(bits[start : start + 4], 2) + 1 for start in range(37, 53, 4)]
    alphas, repeats = [], []
    position, done = 53, 0
    while done < count:
        if position + 3 + value_bits > len(bits):
            raise ValueError("a brush is cut short")
        first_value = position + 3 + length_bits[int(bits[position + 1 : position + 3], 2)]
        length = int(bits[position + 3 : first_value], 2) + 1
        if bits[position] == "1":
            position = first_value + value_bits
            alphas.append(bits[first_value:position])
            repeats.append((done + length) // 4 - done // 4)
        else:
            position = first_value + length * value_bits
            starts = range(first_value + (3 - done) % 4 * value_bits, position, 4 * value_bits)
            alphas += [bits[start : start + value_bits] for start in starts]
            repeats += [1] * len(starts)
        done += length
    if position > len(bits) or done > count:
        raise ValueError("a brush's runs do not fit its frame")
    values = np.array([int(alpha, 2) for alpha in alphas])
    return np.repeat(values > values[np.array(repeats) > 0].max() // 2, repeats).reshape(height, width)
