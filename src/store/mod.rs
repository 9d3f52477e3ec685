//! What Halation keeps for its user between runs.

mod batch_edits;
mod folders;
mod gpu_memory;
mod preferences;
mod presets;
mod sidecar;

pub use batch_edits::use_sidecars;
pub use folders::Folders;
pub use gpu_memory::GpuMemory;
pub use preferences::{ExportPreferences, Layout, Plot, Preferences, StoredPath};
pub use presets::Preset;
pub use sidecar::Sidecar;
