//! Copy and paste, of edits and of images.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use eframe::egui::{Event, Key, Modifiers, ViewportCommand};

use super::App;
use super::editing::check_length;
use crate::chain::Chain;
use crate::engine::Progress;
use crate::export::{self, Options};
use crate::io;
use crate::ui::action::{Action, Actions};
use crate::ui::text;
use crate::ui::workspace::Stored;

/// Edits on their way to one image or many.
pub struct Paste {
    chain: Chain,
    with_geometry: bool,
    images: Vec<PathBuf>,
    stored: Vec<Stored>,
}

impl App {
    /// eframe's own shortcuts are off, because they decode a pasted image on the UI thread. So text fields
    /// are served here, and text that arrives for no field is taken as edits.
    pub(super) fn route_clipboard(&self, is_free: bool, actions: &mut Actions) {
        if self.ctx.text_edit_focused() {
            let requests = [
                (Key::X, ViewportCommand::RequestCut),
                (Key::C, ViewportCommand::RequestCopy),
                (Key::V, ViewportCommand::RequestPaste),
            ];
            for (key, request) in requests {
                if self.ctx.input_mut(|input| input.consume_key(Modifiers::COMMAND, key)) {
                    self.ctx.send_viewport_cmd(request);
                }
            }
        } else if is_free {
            let pasted = |event: &Event| if let Event::Paste(text) = event { Some(text.clone()) } else { None };
            actions.extend(self.ctx.input(|input| input.events.iter().find_map(pasted)).map(Action::PasteText));
        }
    }

    pub(super) fn copy_edits(&mut self) {
        let Some(chain) = self.chain() else { return };
        self.ctx.copy_text(chain.to_toml());
        self.notices.inform(format!("Copied {}", text::count(chain.steps.len(), "filter")));
    }

    /// Opens a copied image or file. With neither on the clipboard, it asks for the text.
    pub(super) fn paste(&mut self) {
        let (engine, folder) = (self.exports.engine(), self.setup.folders.data.join("pasted"));
        let uses_desktop = self.setup.uses_desktop;
        self.errand(move || {
            let Some(Ok(source)) = uses_desktop.then(io::clipboard::paste) else {
                return Ok(Action::AskForEdits { with_geometry: true });
            };
            if !source.path.as_os_str().is_empty() {
                return Ok(Action::Open(vec![source.path]));
            }
            // As a file, it and its edits outlast the clipboard.
            let mut names = (1..).map(|number| folder.join(format!("Pasted image {number}.png")));
            let path = names.find(|path| !path.exists()).context("no name is free")?;
            let (chain, options) = (Chain::default(), Options::default());
            export::export_one(&*engine.get()?, &source, &chain, &options, &path, false, &Progress::default())?;
            Ok(Action::Open(vec![path]))
        });
    }

    pub(super) fn ask_for_edits(&mut self, with_geometry: bool) {
        self.pastes_geometry = with_geometry;
        self.ctx.send_viewport_cmd(ViewportCommand::RequestPaste);
    }

    /// The sidecars of the images that it goes to have to be read first.
    pub(super) fn prepare_paste(&mut self, text: &str) -> Result<()> {
        let chain = Chain::from_toml(text).context("the clipboard holds neither an image nor edits")?;
        let (images, with_geometry) = (self.workspace.targets(), self.pastes_geometry);
        ensure!(!images.is_empty(), "open an image to paste the edits on");
        let unknown: Vec<_> =
            images.iter().filter(|image| self.workspace.records.get(image).is_none()).cloned().collect();
        let folders = self.setup.folders.clone();
        self.errand(move || {
            let stored = unknown.iter().map(|image| Stored::read(image, &folders)).collect();
            Ok(Action::Paste(Paste { chain, with_geometry, images, stored }))
        });
        Ok(())
    }

    pub(super) fn finish_paste(&mut self, Paste { chain, with_geometry, images, stored }: Paste) -> Result<()> {
        let is_shared = !matches!(&images[..], [only] if Some(only.as_path()) == self.workspace.path());
        let records = &mut self.workspace.records;
        stored.into_iter().for_each(|stored| records.admit(stored));
        let pasted = |own: &Chain| if with_geometry { chain.clone() } else { chain.with_geometry_of(own) };
        let lengths = images.iter().filter_map(|image| Some(pasted(records.get(image)?.history.settled()).steps.len()));
        check_length(lengths.max().unwrap_or(0))?;
        let changed = records.change(&images, "Paste edits", is_shared, pasted);
        if is_shared {
            let rest =
                (changed < images.len()).then(|| format!("; {} had these edits already", images.len() - changed));
            self.notices.inform(format!("Pasted on {}{}", text::count(changed, "image"), rest.unwrap_or_default()));
        }
        Ok(())
    }
}
