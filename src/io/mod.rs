//! Files: images in and out, their metadata, look-up tables and saved chains.
