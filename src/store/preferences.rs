//! Settings that are remembered between runs.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Folders, GpuMemory};
use crate::export::{Existing, Options};
use crate::io::atomic;

/// New settings need no new version: a missing one takes its default, and an unknown one is passed over.
const VERSION: u32 = 1;
const MOST_RECENT: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    version: u32,
    /// `None` takes the monitor as sRGB.
    pub monitor_profile: Option<StoredPath>,
    /// `None` leaves it to the memory that is free.
    pub gpu_memory: Option<GpuMemory>,
    /// Newest first.
    pub recent: Vec<StoredPath>,
    pub layout: Layout,
    pub export: ExportPreferences,
}

/// Lengths are in points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub window_size: [f32; 2],
    pub is_maximized: bool,
    pub chain_width: f32,
    pub library_width: f32,
    pub shows_library: bool,
    pub shows_filmstrip: bool,
    pub plot: Plot,
    /// The titles of the sections that are folded.
    pub folded: BTreeSet<String>,
}

/// What is plotted above the chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Plot {
    Waveform,
    Vectorscope,
    #[serde(other)]
    Histogram,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            window_size: [1440.0, 900.0],
            is_maximized: false,
            chain_width: 324.0,
            library_width: 224.0,
            shows_library: true,
            shows_filmstrip: true,
            plot: Plot::Histogram,
            folded: BTreeSet::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExportPreferences {
    /// `None` puts an export in the usual folder beside its source.
    pub folder: Option<StoredPath>,
    pub batch_names: String,
    pub batch_existing: Existing,
    /// What a kind of export starts with.
    pub options: Options,
    /// What each kind last had.
    pub kinds: BTreeMap<String, Options>,
}

impl ExportPreferences {
    pub fn options_for(&self, kind: &str) -> Options {
        self.kinds.get(kind).unwrap_or(&self.options).clone()
    }

    /// Whoever hides a location in one kind of file wants that for the next kind too.
    pub fn remember(&mut self, kind: &str, options: Options) {
        self.options.metadata = options.metadata;
        self.kinds.insert(kind.to_owned(), options);
    }
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            version: VERSION,
            monitor_profile: None,
            gpu_memory: None,
            recent: Vec::new(),
            layout: Layout::default(),
            export: ExportPreferences::default(),
        }
    }
}

impl Default for ExportPreferences {
    fn default() -> Self {
        Self {
            folder: None,
            batch_names: "{name}".into(),
            batch_existing: Existing::Skip,
            options: Options::default(),
            kinds: BTreeMap::new(),
        }
    }
}

impl Preferences {
    /// The defaults if none were saved yet.
    pub fn load(folders: &Folders) -> Result<Self> {
        let path = Self::path(folders);
        let read = || {
            let preferences: Self = match std::fs::read_to_string(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Self::default(),
                text => toml::from_str(&text?).map_err(|error| anyhow::anyhow!("{}", error.message()))?,
            };
            ensure!(preferences.version <= VERSION, "it is from a newer Halation");
            let Layout { window_size: [width, height], chain_width, library_width, .. } = preferences.layout;
            let lengths = [width, height, chain_width, library_width];
            ensure!(lengths.iter().all(|length| (1.0..=16384.0).contains(length)), "its layout has an impossible size");
            let ExportPreferences { options, kinds, .. } = &preferences.export;
            ensure!(
                kinds.values().chain([options]).all(|options| (1..=100).contains(&options.quality)),
                "its quality is not from 1 to 100"
            );
            Ok(preferences)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn save(&self, folders: &Folders) -> Result<()> {
        atomic::replace(&Self::path(folders), toml::to_string(self)?.as_bytes())
    }

    pub fn note_recent(&mut self, opened: &Path) {
        self.recent.retain(|earlier| earlier.path() != opened);
        self.recent.insert(0, StoredPath::new(opened));
        self.recent.truncate(MOST_RECENT);
    }

    fn path(folders: &Folders) -> PathBuf {
        folders.config.join("preferences.toml")
    }
}

/// TOML holds only Unicode, so any other path is stored in the system's own form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredPath {
    Text(String),
    Raw(std::ffi::OsString),
}

impl StoredPath {
    pub fn new(path: &Path) -> Self {
        path.to_str().map_or_else(|| Self::Raw(path.into()), |text| Self::Text(text.to_owned()))
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Text(text) => text.as_ref(),
            Self::Raw(raw) => raw.as_ref(),
        }
    }
}
