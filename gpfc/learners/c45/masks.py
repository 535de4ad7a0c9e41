"""Sets of samples as bit masks, and the mask of every cut that a feature offers."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from gpfc.compiled import Floats, Ints, Words, helper
from gpfc.gp.draws import GOLDEN


class Layout(NamedTuple):
    """Where each sample's bit is. No word mixes classes, so counting a word counts a class."""

    word: Ints
    bit: Words
    first_word: Ints  # of each class, and one past the last


class Levels(NamedTuple):
    """The distinct values of all features, each feature's in rising order."""

    first: Ints  # of each feature, and one past the last
    value: Floats
    up_to: Words  # [word, level]: the samples with at most this value
    # A hash table from one feature's values to their samples:
    slot_value: Floats  # NaN where empty
    slot_samples: Words  # [slot, word]
    slots_used: Ints


def layout_of(labels: Ints) -> Layout:
    class_sizes = np.bincount(labels)
    first_word = np.concatenate([[0], np.cumsum(-(-class_sizes // 64))])
    place = np.empty(len(labels), dtype=np.int64)
    for label, size in enumerate(class_sizes):
        place[labels == label] = 64 * first_word[label] + np.arange(size)
    return Layout(place // 64, np.uint64(1) << (place % 64).astype(np.uint64), first_word)


def mask_of(marked: np.ndarray, layout: Layout) -> Words:
    mask = np.zeros(layout.first_word[-1], dtype=np.uint64)
    np.bitwise_or.at(mask, layout.word[marked], layout.bit[marked])
    return mask


def room_for_levels(n_features: int, layout: Layout) -> Levels:
    n_samples, n_words = len(layout.word), layout.first_word[-1]
    n_slots = 4 << n_samples.bit_length()
    return Levels(
        np.zeros(n_features + 1, dtype=np.int64),
        np.empty(n_features * n_samples),
        np.empty((n_words, n_features * n_samples), dtype=np.uint64),
        np.full(n_slots, np.nan),
        np.zeros((n_slots, n_words), dtype=np.uint64),
        np.empty(n_samples, dtype=np.int64),
    )


@intrinsic
def popcount(_context: Any, _word: Any) -> Any:
    """The number of set bits, in one instruction where the CPU has it."""
    return types.int64(types.uint64), lambda _context, builder, _types, args: builder.ctpop(args[0])


@helper
def _group_by_value(values: Floats, layout: Layout, levels: Levels) -> int:
    """Fill the hash table, list its slots by rising value, and return how many there are.

    Formulas over ternary features take few distinct values, so this beats sorting the samples.
    """
    slot_value, used = levels.slot_value, levels.slots_used
    last_slot = np.uint64(len(slot_value) - 1)
    n_used = 0
    for sample in range(len(values)):
        value = values[sample] + 0.0  # -0.0 becomes 0.0
        bits = np.float64(value).view(np.uint64)
        slot = ((bits ^ (bits >> np.uint64(32))) * GOLDEN >> np.uint64(40)) & last_slot
        while slot_value[slot] != value:
            if np.isnan(slot_value[slot]):
                slot_value[slot] = value
                at = n_used
                while at > 0 and slot_value[used[at - 1]] > value:
                    used[at] = used[at - 1]
                    at -= 1
                used[at] = slot
                n_used += 1
                break
            slot = (slot + np.uint64(1)) & last_slot
        levels.slot_samples[slot, np.uint64(layout.word[sample])] |= layout.bit[sample]
    return n_used


@helper
def find_levels(columns: Floats, layout: Layout, levels: Levels) -> None:
    """Fill `levels` from finite `columns[feature, sample]`, and leave its hash table empty."""
    for feature in range(len(columns)):
        first, count = levels.first[feature], _group_by_value(columns[feature], layout, levels)
        levels.first[feature + 1] = first + count
        for word in range(len(levels.up_to)):
            samples = np.uint64(0)
            for k in range(count):
                samples |= levels.slot_samples[levels.slots_used[k], word]
                levels.slot_samples[levels.slots_used[k], word] = 0
                levels.up_to[word, first + k] = samples
        for k in range(count):
            levels.value[first + k] = levels.slot_value[levels.slots_used[k]]
            levels.slot_value[levels.slots_used[k]] = np.nan
