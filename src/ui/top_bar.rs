//! The menus, the image's name and the tools that are used all the time.

use eframe::egui::containers::menu::SubMenuButton;
use eframe::egui::{Align, Button, Direction, Label, Layout, MenuBar, Panel, Rangef, Rect, Ui, UiBuilder, vec2};
use lucide_icons::Icon;

use super::action::{Action, Actions};
use super::canvas::Camera;
use super::command::{Availability, Command, MENUS};
use super::{recent, theme, widgets};
use crate::store::StoredPath;

const MENU_WIDTH: f32 = 260.0;

pub struct TopBar<'a> {
    pub commands: &'a Availability,
    /// The name of the open image.
    pub name: Option<String>,
    pub camera: &'a Camera,
    pub recent: &'a [StoredPath],
}

impl TopBar<'_> {
    pub fn show(&self, ui: &mut Ui, actions: &mut Actions) {
        Panel::top("top bar").frame(theme::panel(theme::GAP, 6.0)).show(ui, |ui| {
            ui.spacing_mut().interact_size.y = theme::ROW_LARGE;
            let mut menus_end = 0.0;
            let menus = |ui: &mut Ui| menus_end = MenuBar::new().ui(ui, |ui| self.menus(ui, actions)).inner;
            let mut pressed = Actions::default();
            let bar = widgets::row(ui, menus, |ui| self.tools(ui, &mut pressed));
            actions.append(&mut pressed);

            let Some(name) = &self.name else { return };
            // In the middle of the window, if that leaves a name enough room.
            let (whole, free) = (bar.response.rect, Rangef::new(menus_end, bar.inner));
            let centred = Rangef::point(whole.center().x).expand(free.max - whole.center().x).intersection(free);
            let between =
                Rect::from_x_y_ranges(if centred.span() > MENU_WIDTH { centred } else { free }, whole.y_range());
            let layout = Layout::centered_and_justified(Direction::TopDown).with_cross_align(Align::Center);
            let mut middle = ui.new_child(UiBuilder::new().max_rect(between).layout(layout));
            middle.add(Label::new(widgets::strong(name)).truncate());
        });
    }

    /// Returns where the menus end.
    fn menus(&self, ui: &mut Ui, actions: &mut Actions) -> f32 {
        ui.spacing_mut().button_padding.x = theme::GAP;
        ui.spacing_mut().item_spacing.x = 0.0;
        for (name, groups) in MENUS {
            ui.menu_button(*name, |ui| {
                ui.set_width(MENU_WIDTH);
                ui.spacing_mut().button_padding.x = theme::GAP;
                ui.spacing_mut().item_spacing.y = 1.0;
                for (index, group) in groups.iter().enumerate() {
                    if index > 0 {
                        ui.separator();
                    }
                    group.iter().for_each(|&command| self.menu_item(ui, command, actions));
                }
            });
        }
        ui.cursor().left()
    }

    fn menu_item(&self, ui: &mut Ui, command: Command, actions: &mut Actions) {
        if command == Command::ForgetRecent {
            return self.recent_menu(ui, actions);
        }
        self.menu_button(ui, command, actions);
    }

    fn recent_menu(&self, ui: &mut Ui, actions: &mut Actions) {
        let title = Button::new((widgets::icon(Icon::History).color(theme::TEXT_WEAK), "Open recent")).gap(theme::GAP);
        let menu = SubMenuButton::from_button(title.right_text(widgets::icon(Icon::ChevronRight)));
        let contents = |ui: &mut Ui| {
            ui.set_width(MENU_WIDTH);
            recent::show(ui, self.recent, actions);
            ui.separator();
            self.menu_button(ui, Command::ForgetRecent, actions);
        };
        ui.add_enabled_ui(!self.recent.is_empty(), |ui| menu.ui(ui, contents).0.accessible_name("Open recent"));
    }

    fn menu_button(&self, ui: &mut Ui, command: Command, actions: &mut Actions) {
        let spec = command.spec();
        let tint = if self.commands.lit.contains(&command) { theme::ACCENT } else { theme::TEXT_WEAK };
        let item = Button::new((widgets::icon(spec.icon).color(tint), spec.name)).gap(theme::GAP);
        let item = item.right_text(widgets::caption(command.shortcut_text(ui)));
        if ui.add_enabled(self.commands.allows(command), item).accessible_name(spec.name).clicked() {
            actions.push(Action::Run(command));
        }
    }

    /// Laid out from the right. Returns where the tools start.
    fn tools(&self, ui: &mut Ui, actions: &mut Actions) -> f32 {
        if self.name.is_none() {
            return ui.cursor().right();
        }
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().button_padding.x = theme::GAP_LARGE;
        let export = Command::Export;
        if widgets::primary_button(ui, export.spec().icon, export.title()).on_hover_text(export.tooltip(ui)).clicked() {
            actions.push(Action::Run(export));
        }
        ui.add_space(theme::GAP_LARGE);
        [Command::Inspector, Command::SideBySide, Command::Split]
            .into_iter()
            .for_each(|command| self.tool(ui, command, actions));
        ui.add_space(theme::GAP_LARGE);
        ui.spacing_mut().button_padding.x = theme::GAP;
        for (command, text) in [(Command::ActualSize, "1:1"), (Command::Fit, "Fit")] {
            let button =
                ui.selectable_label(self.commands.lit.contains(&command), text).accessible_name(command.title());
            actions.extend(button.on_hover_text(command.tooltip(ui)).clicked().then_some(Action::Run(command)));
        }
        let percent = 100.0 * self.camera.placement().scale;
        let zoom = Label::new(widgets::caption(format!("{percent:.*}%", usize::from(percent < 10.0))));
        ui.add_sized(vec2(44.0, theme::ROW_LARGE), zoom);
        ui.add_space(theme::GAP);
        [Command::Straighten, Command::Crop].into_iter().for_each(|command| self.tool(ui, command, actions));
        ui.add_space(theme::GAP_LARGE);
        [Command::Redo, Command::Undo].into_iter().for_each(|command| self.tool(ui, command, actions));
        ui.cursor().right()
    }

    fn tool(&self, ui: &mut Ui, command: Command, actions: &mut Actions) {
        let is_lit = self.commands.lit.contains(&command).then_some(true);
        let button = |ui: &mut Ui| widgets::icon_toggle(ui, command.spec().icon, command.title(), is_lit);
        if ui.add_enabled_ui(self.commands.allows(command), button).inner.on_hover_text(command.tooltip(ui)).clicked() {
            actions.push(Action::Run(command));
        }
    }
}
