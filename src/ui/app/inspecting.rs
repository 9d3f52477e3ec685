//! Carries out the inspector's wishes.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::App;
use super::editing::with_extension;
use crate::chain::Chain;
use crate::engine::{Engine, Pattern, Progress, Search};
use crate::export::{self, Finder, Findings};

use crate::io;
use crate::ui::action::Action;
use crate::ui::canvas::{Before, up_to};
use crate::ui::dialogs::desktop::Want;
use crate::ui::inspect::{Output, Subject, Tab, Wish};
use crate::ui::preview::Preview;
use crate::ui::text;
use crate::ui::workspace::Workspace;

/// `None` until there is a frame of the image.
pub(super) fn subject<'a>(workspace: &'a Workspace, preview: &'a Preview) -> Option<Subject<'a>> {
    let record = workspace.record()?;
    Some(Subject {
        source: workspace.source()?,
        chain: &record.history.chain,
        versions: &record.versions,
        frame: preview.shown.as_ref()?,
        readings: &preview.readings,
        is_current: preview.has_current_readings(),
    })
}

impl App {
    /// The chain as far as the step that is on show, if one is.
    pub(super) fn inspected_chain(&self) -> Option<Chain> {
        let chain = self.chain()?;
        Some(up_to(chain, self.inspector.shown_step(chain)?))
    }

    pub(super) fn shown_step_tag(&self) -> Option<String> {
        let chain = self.chain()?;
        let index = self.inspector.shown_step(chain).filter(|_| self.preview.step_failure().is_none())?;
        let (step, name) = (&chain.steps[index], chain.steps[index].settings.filter().name);
        let note = match self.preview.step_ms(index) {
            _ if !step.enabled => " is off".to_owned(),
            Some(ms) => format!(" took {}", text::milliseconds(ms)),
            None => String::new(),
        };
        Some(format!("Output of step {} · {name}{note}", index + 1))
    }

    pub(super) fn grant(&mut self, wish: Wish) -> Result<()> {
        let Some(history) = self.workspace.history_mut() else { return Ok(()) };
        let chain = &mut history.chain;
        match wish {
            Wish::ShowStep(step) => {
                let is_shown = self.inspector.shown_step(chain) == Some(step);
                self.inspector.is_open = true;
                self.inspector.show_step((!is_shown).then_some(step), chain);
                self.use_tool(None);
            }
            Wish::Sweep(dial) => {
                self.inspector.start_sweep(dial, chain, self.canvas.camera.centre());
                self.use_tool(None);
            }
            Wish::Adopt(dial, value) => dial.set(chain, value)?,
            Wish::LookAt(point) => self.canvas.camera.look_at(point),
            Wish::ChooseTemplate => self.ask_for("Load a template", Want::File, io::EXTENSIONS, Wish::SetTemplate),
            Wish::SetTemplate(path) => self.inspector.set_template(Pattern::File(path)),
            Wish::SetReference(path) => {
                (self.inspector.is_open, self.inspector.tab) = (true, Tab::Compare);
                self.canvas.before = Before::File(path);
                self.preview.refresh();
            }
            Wish::ChooseFolder => {
                let then = |folder| Wish::ChooseOutput(Output::MatchesIn(folder));
                self.ask_for("Search a folder", Want::Folder, &[], then);
            }
            Wish::ChooseOutput(output) => {
                let (title, ending, extension) = match output {
                    Output::Template => ("Save the template", "-template.tif", "tif"),
                    _ => ("Save the matches", "-matches.csv", "csv"),
                };
                let about =
                    if let Output::MatchesIn(folder) = &output { Some(&**folder) } else { self.workspace.path() };
                let mut name = about.and_then(Path::file_stem).unwrap_or_default().to_owned();
                name.push(ending);
                self.ask_for(title, Want::NewFile(name.into()), &[extension], move |path| {
                    Wish::Save(output.clone(), path)
                });
            }
            Wish::Save(output, path) => self.save_found(output, path)?,
        }
        Ok(())
    }

    pub(super) fn ask_for(
        &mut self,
        title: &'static str,
        want: Want,
        extensions: &[&'static str],
        then: impl Fn(PathBuf) -> Wish + 'static,
    ) {
        self.ask(title, want, extensions, move |mut paths| Action::Inspect(then(paths.swap_remove(0))));
    }

    fn save_found(&mut self, output: Output, chosen: PathBuf) -> Result<()> {
        let (Some(Ok(found)), Some((pattern, search)), Some(source), Some(chain)) = (
            self.preview.readings.matches.clone(),
            self.inspector.search(),
            self.workspace.source().cloned(),
            self.inspected_chain().or_else(|| self.chain().cloned()),
        ) else {
            bail!("there is no template yet");
        };
        let template = found.template.clone();
        match output {
            Output::Template => {
                let mut kept =
                    [self.workspace.files(), &chain.files().map(Path::to_owned).collect::<Vec<_>>()].concat();
                kept.retain(|path| pattern != Pattern::File(path.clone()));
                self.errand(move || {
                    let path = with_extension(chosen, "tif")?;
                    export::check_destination(&path, true, kept.iter().map(PathBuf::as_path))?;
                    export::save_map(template, &path, true)?;
                    Ok(Action::Inform(format!("Saved {}", text::readable(path))))
                });
            }
            Output::Matches => self.errand(move || {
                let findings = Findings::new(&source, found.matches.clone(), template.size(), found.extent.from_source);
                Ok(Action::Inform(save_csv(&[findings], chosen)?))
            }),
            Output::MatchesIn(folder) => {
                let activity = format!("Searching {}", text::file_name(&folder));
                self.exports.start(&self.ctx, activity, move |engine, progress| {
                    search_folder(engine, &Finder { chain, template, search }, &pattern, folder, chosen, progress)
                });
            }
        }
        Ok(())
    }
}

/// Returns the news. A file that fails stops nothing else.
fn search_folder(
    engine: &Engine,
    finder: &Finder,
    pattern: &Pattern,
    folder: PathBuf,
    csv: PathBuf,
    progress: &Progress,
) -> Result<String> {
    const LISTED_FAILURES: usize = 3;
    let inputs = finder.inputs(&[folder], if let Pattern::File(path) = pattern { Some(path) } else { None });
    let (mut all, mut failures) = (Vec::new(), Vec::new());
    for (done, input) in inputs.iter().enumerate() {
        progress.set_fraction(done as f32 / inputs.len() as f32);
        match finder.in_file(engine, input, 0, progress) {
            Ok((_, findings)) => all.push(findings),
            Err(error) => failures.push(format!("\n{error:#}")),
        }
        progress.check()?;
    }
    let (failed, reasons) =
        (text::count(failures.len(), "file"), failures[..failures.len().min(LISTED_FAILURES)].concat());
    match (all.is_empty(), failures.is_empty()) {
        (true, _) => bail!("there is no image in that folder that can be searched{reasons}"),
        (_, true) => save_csv(&all, csv),
        _ => bail!("{}, but {failed} could not be searched:{reasons}", save_csv(&all, csv)?),
    }
}

fn save_csv(all: &[Findings], chosen: PathBuf) -> Result<String> {
    let path = with_extension(chosen, "csv")?;
    io::atomic::replace(&path, Findings::csv(all).as_bytes())?;
    let rows = text::count(all.iter().map(|findings| findings.matches.len()).sum(), "row");
    let cut = all.iter().filter(|findings| findings.matches.len() == Search::USUAL_LIMIT).count();
    let note = format!("\nFor {}, the list stops at the best {}.", text::count(cut, "image"), Search::USUAL_LIMIT);
    let note = if cut > 0 { &note } else { "" };
    Ok(format!("Saved {rows} for {} in {}{note}", text::count(all.len(), "image"), text::readable(path)))
}
