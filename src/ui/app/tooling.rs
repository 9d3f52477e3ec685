//! Takes up and puts down tools, and makes the edits that are found by a parameter's role.

use anyhow::{Context as _, Result};

use super::App;

use crate::chain::{Chain, Step, Version};
use crate::engine::Aids;
use crate::filters::{Group, Kind, Part, Role, Settings, Shape, Value};

use crate::ui::tools::{Handling, Tool, place_in_view};

use crate::ui::scopes;

impl App {
    pub(super) fn use_tool(&mut self, tool: Option<Tool>) {
        let (added_at, Some(history)) = (self.tool_added_step.take(), self.workspace.history_mut()) else { return };
        match tool {
            Some(tool) => {
                self.inspector.show_step(None, &history.chain);
                self.tools.take_up(tool, &history.chain);
            }
            None => {
                self.tools.put_down();
                // A step that was added for a tool, which then went unused, is taken back.
                if added_at == Some(history.position()) && history.chain == *history.settled() {
                    history.go_to(history.position() - 1);
                }
            }
        }
    }

    pub(super) fn is_handling(&self, handling: Handling) -> bool {
        matches!(self.tools.active(), Some(Tool::Step(_, active)) if active == handling)
    }

    /// Switches the tool on the last step that suits it, which is added if there is none.
    pub(super) fn handle(&mut self, handling: Handling) -> Result<()> {
        let was_active = self.is_handling(handling);
        self.use_tool(None);
        let (role, Some(mut chain), false) = (handling.spec().0, self.chain().cloned(), was_active) else {
            return Ok(());
        };
        let found = chain.steps.iter().rposition(|step| step.enabled && plays(step, role));
        let step = found.unwrap_or_else(|| place_for(handling, &chain));
        if found.is_none() {
            let filter = role.filter().context("no filter does that")?;
            chain.steps.insert(step, Step::new(filter));
            self.replace_chain(chain, format!("Add {}", filter.name))?;
        }
        self.panel.reveal(step);
        self.use_tool(Some(Tool::Step(step, handling)));
        self.tool_added_step = self.workspace.history().filter(|_| found.is_none()).map(|history| history.position());
        Ok(())
    }

    /// Turns or mirrors the result, by an option of a role's parameter. A like step at the end takes the change in.
    pub(super) fn orient(&mut self, role: Role, option: usize, label: &str) -> Result<()> {
        self.use_tool(None);
        let (Some(mut chain), Some(filter)) = (self.chain().cloned(), role.filter()) else { return Ok(()) };
        let Some(Kind::Choice(options)) = filter.playing(role).map(|param| param.kind) else { return Ok(()) };
        let option_of = |settings: &Settings| {
            options.iter().position(|&option| settings.get_role(role) == Some(&Value::Choice(option)))
        };
        let last = chain.steps.last().filter(|step| step.enabled).and_then(|step| option_of(&step.settings));
        let (replaces_last, option) = match last {
            Some(last) if role == Role::QuarterTurns => (true, ((last + option + 2) % 4).checked_sub(1)),
            Some(last) if last == option => (true, None),
            _ => (false, Some(option)),
        };
        chain.steps.truncate(chain.steps.len() - usize::from(replaces_last));
        if let Some(option) = option {
            let mut step = Step::new(filter);
            step.settings.set_role(role, Some(Value::Choice(options[option])))?;
            chain.steps.push(step);
        }

        self.replace_chain(chain, label.to_owned())
    }

    pub(super) fn add_mask_part(&mut self, step: usize, shape: Shape) -> Result<()> {
        let mut part = Part::new(shape);
        place_in_view(&mut part, self.preview.extents().unwrap_or_default())?;
        let Some(masked) = self.workspace.history_mut().and_then(|history| history.chain.steps.get_mut(step)) else {
            return Ok(());
        };
        masked.blend.mask.push(part)?;
        let part = masked.blend.mask.parts.len() - 1;
        self.tools.brush.erases = false;
        // A gradient has its lines. The others show only by their tint.
        self.tools.shows_mask |= !matches!(shape, Shape::Linear | Shape::Radial);
        self.use_tool(Some(Tool::MaskPart { step, part }));
        Ok(())
    }

    /// With no mask in hand, it takes up the last one.
    pub(super) fn toggle_mask_overlay(&mut self) {
        if !matches!(self.tools.active(), Some(Tool::MaskPart { .. })) {
            self.use_tool(None);
            let step = self.last_masked_step();
            self.use_tool(step.map(|step| Tool::MaskPart { step, part: 0 }));
            step.into_iter().for_each(|step| self.panel.reveal(step));
        }
        self.tools.shows_mask ^= true;
    }

    pub(super) fn last_masked_step(&self) -> Option<usize> {
        self.chain()?.steps.iter().rposition(|step| !step.blend.mask.parts.is_empty())
    }

    /// A chain on trial has other steps than the tools know.
    pub(super) fn aids(&self, is_on_trial: bool) -> Aids {
        Aids {
            mask: self.tools.mask_on_show().filter(|_| !is_on_trial),
            clipping: self.canvas.shows_clipping,
            scope: scopes::scope_of(self.memory.preferences.layout.plot),
            probe: self.tools.probe().filter(|_| !is_on_trial),
        }
    }

    pub(super) fn versions(&self) -> &[Version] {
        self.workspace.record().map_or(&[], |record| &record.versions)
    }
}

fn plays(step: &Step, role: Role) -> bool {
    step.settings.filter().playing(role).is_some()
}

/// White balance comes first. Straightening comes before a crop, and both before the effects that follow the frame.
fn place_for(handling: Handling, chain: &Chain) -> usize {
    let after_geometry = chain.steps.iter().rposition(Step::is_geometry).map_or(0, |last| last + 1);
    let effect =
        (after_geometry..chain.steps.len()).find(|&step| chain.steps[step].settings.filter().group == Group::Effects);
    let crop = chain.steps.iter().position(|step| plays(step, Role::Trim(0)));
    match handling {
        Handling::Neutral => 0,
        Handling::Crop => effect.unwrap_or(chain.steps.len()),
        Handling::Level | Handling::Corners => crop.or(effect).unwrap_or(chain.steps.len()),
    }
}
