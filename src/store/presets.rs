//! Named chains: those that come with Halation, and the user's own, each a chain file.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Folders;
use crate::chain::Chain;

macro_rules! built_in {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../assets/presets/", $name, ".toml")))),+]
    };
}

const BUILT_IN: &[(&str, &str)] = built_in![
    "Punch",
    "Soft portrait",
    "Open shadows",
    "Golden hour",
    "Cool morning",
    "Teal and orange",
    "Faded film",
    "Cross process",
    "Bleach bypass",
    "Mono",
    "Hard mono",
    "Sepia",
];

pub struct Preset {
    pub name: String,
    /// Or why its file cannot be read.
    pub chain: Result<Chain, String>,
    /// `None` for one that is built in.
    pub path: Option<PathBuf>,
}

impl Preset {
    /// The user's, by name, and then the built-in ones.
    pub fn all(folders: &Folders) -> Vec<Self> {
        let new = |name: &str, chain: Result<Chain>, path| Self {
            name: name.to_owned(),
            chain: chain.map_err(|error| format!("{error:#}")),
            path,
        };
        let paths = folder(folders).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let paths = paths.filter(|path| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(Chain::EXTENSION)));
        let own = |path: PathBuf| {
            new(&path.file_stem().unwrap_or_default().to_string_lossy(), Chain::load(&path), Some(path.clone()))
        };
        let mut presets: Vec<_> = paths.map(own).collect();
        presets.sort_by_key(|preset| preset.name.to_lowercase());
        presets.extend(BUILT_IN.iter().map(|(name, text)| new(name, Chain::from_toml(text), None)));
        presets
    }

    /// Replaces the user's preset of that name.
    pub fn save(folders: &Folders, name: &str, chain: &Chain) -> Result<()> {
        const FORBIDDEN: &str = r#"/\:*?"<>|"#;
        ensure!(
            !name.contains(|letter| FORBIDDEN.contains(letter)),
            "a preset is a file, so its name cannot hold {FORBIDDEN}"
        );
        chain.save(&folder(folders).join(format!("{name}.{}", Chain::EXTENSION)))
    }

    pub fn delete(path: &std::path::Path) -> Result<()> {
        std::fs::remove_file(path).with_context(|| format!("cannot delete {}", path.display()))
    }
}

fn folder(folders: &Folders) -> PathBuf {
    folders.config.join("presets")
}
