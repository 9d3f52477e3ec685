// How wide samples are cut up to be ranked.
#pragma once
#include "common.cuh"

// Blocks have sides that are powers of two, and overlap by a window of `side`. A launch takes those from `first` on.
struct Blocks {
    int width_bits, height_bits, across, down, first, side;

    DEVICE int bits() const { return width_bits + height_bits; }
    DEVICE int own_width() const { return (1 << width_bits) - side + 1; }
    DEVICE int own_height() const { return (1 << height_bits) - side + 1; }

    // The corner of a block, and its plane.
    DEVICE int3 corner(int block) const {
        block += first;
        return {block % across * own_width(), block / across % down * own_height(), block / across / down};
    }
};
