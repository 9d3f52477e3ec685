//! The row of open images. Only those in view cost anything.

use eframe::egui::{Align2, Modifiers, Panel, Rect, Role, ScrollArea, Sense, StrokeKind, Ui, Vec2, WidgetInfo, vec2};
use lucide_icons::Icon;

use super::thumbnails::Thumbnails;
use super::workspace::Workspace;
use super::{text, theme, widgets};

const CELL: Vec2 = vec2(104.0, 76.0);

#[derive(Default)]
pub struct Filmstrip {
    /// The cursor, and the length of the list, when the strip last scrolled to it.
    followed: Option<(usize, usize)>,
}

impl Filmstrip {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace, thumbnails: &mut Thumbnails) {
        let panel = Panel::bottom("filmstrip").exact_size(CELL.y + 2.0 * theme::GAP);
        panel.frame(theme::panel(theme::GAP, theme::GAP_SMALL)).show(ui, |ui| {
            ui.style_mut().always_scroll_the_only_direction = true;
            ScrollArea::horizontal().auto_shrink(false).animated(false).show_viewport(ui, |ui, visible| {
                let (count, cursor) = (workspace.files().len(), workspace.cursor());
                let (_, all) = ui.allocate_space(vec2(CELL.x * count as f32, CELL.y));
                let cell = |index: usize| Rect::from_min_size(all.min + vec2(CELL.x * index as f32, 0.0), CELL);
                if self.followed.replace((cursor, count)) != Some((cursor, count)) {
                    ui.scroll_to_rect(cell(cursor).expand2(vec2(CELL.x / 2.0, 0.0)), None);
                }
                for index in (visible.left() / CELL.x) as usize..count.min((visible.right() / CELL.x) as usize + 1) {
                    if show_cell(ui, cell(index).shrink(1.0), index, workspace, thumbnails) {
                        select(workspace, index, ui.input(|input| input.modifiers));
                        ui.request_repaint();
                    }
                }
            });
        });
    }
}

/// Returns whether it was clicked.
fn show_cell(ui: &Ui, rect: Rect, index: usize, workspace: &Workspace, thumbnails: &mut Thumbnails) -> bool {
    let (path, is_selected) = (&workspace.files()[index], workspace.selection.contains(&index));
    let record = workspace.records.get(path);
    let chain = record.map(|record| record.history.settled());
    let mark = match record {
        Some(record) if record.problem.is_some() => Some((Icon::TriangleAlert, theme::WARNING, ", not saved")),
        _ => chain.filter(|chain| !chain.steps.is_empty()).map(|_| (Icon::Pencil, theme::TEXT_STRONG, ", edited")),
    };
    let name = text::file_name(path) + mark.map_or("", |(.., words)| words);
    let response = ui.interact(rect, ui.make_persistent_id(path), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(Role::ListBoxOption, true, is_selected, &name));

    widgets::paint_highlight(ui, &response, is_selected);
    let picture = thumbnails.paint(ui, rect.shrink(5.0), path, None, chain);
    if index == workspace.cursor() {
        ui.painter().rect_stroke(picture.expand(1.0), 2.0, (2.0, theme::ACCENT), StrokeKind::Outside);
    }
    if let Some((icon, color, _)) = mark {
        let corner = picture.right_bottom() - Vec2::splat(11.0);
        ui.painter().circle_filled(corner, 9.0, theme::SHADE);
        ui.painter().text(corner, Align2::CENTER_CENTER, icon.unicode(), theme::icons(10.0), color);
    }
    response.on_hover_text(format!("{name}\n{} of {}", index + 1, workspace.files().len())).clicked()
}

/// A click shows an image. With Ctrl it selects one, and with Shift all from the one on screen to it.
fn select(workspace: &mut Workspace, index: usize, held: Modifiers) {
    let cursor = workspace.cursor();
    if held.shift {
        workspace.selection = (cursor.min(index)..=cursor.max(index)).collect();
    } else if !held.command {
        workspace.go_to(index);
    } else if !workspace.selection.remove(&index) {
        workspace.selection.insert(index);
    }
}
