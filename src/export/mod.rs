//! Renders images and writes them, one at a time or in batches.
