//! The control for a formula. Only text with no mistake reaches the chain, so the last good picture stays.

use std::ops::Range;

use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{Label, Popup, Stroke, TextBuffer, TextEdit, TextStyle, Ui, vec2};
use lucide_icons::Icon;

use super::Edit;
use crate::filters::{Formula, Param, Value};
use crate::ui::{text, theme, widgets};

const OPERATORS: &str = "+  -  *  /  %  ^    <  <=  >  >=  ==  !=    &&  ||  !    test ? yes : no";

/// Text with a mistake, and the formula that was in force while it was typed.
#[derive(Clone)]
struct Draft {
    typed: String,
    in_force: String,
}

pub fn show(ui: &mut Ui, param: &Param, in_force: &str) -> Option<Edit> {
    let id = ui.make_persistent_id("draft");
    let draft = ui.data(|data| data.get_temp::<Draft>(id)).filter(|draft| draft.in_force == in_force);
    let mut typed = draft.map_or(in_force.to_owned(), |draft| draft.typed);

    let help = |ui: &mut Ui| widgets::icon_button(ui, Icon::CircleQuestionMark, "What a formula can use");
    let help = widgets::row(ui, |ui| _ = ui.label("Each sample becomes"), help).inner;
    Popup::menu(&help).width(ui.spacing().tooltip_width).show(|ui| show_help(ui, param));

    let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
        let mut job = marked(ui, text.as_str());
        job.wrap.max_width = width;
        ui.fonts_mut(|fonts| fonts.layout_job(job))
    };
    let field = TextEdit::multiline(&mut typed).id_salt("formula").font(TextStyle::Monospace).layouter(&mut layouter);
    let field = field.desired_rows(2).desired_width(f32::INFINITY).margin(vec2(theme::GAP, theme::GAP_SMALL));
    ui.add(field).accessible_name("Formula text");

    match Formula::parse(&typed) {
        Ok(_) => {
            ui.data_mut(|data| data.remove::<Draft>(id));
            (typed != in_force).then_some(Edit::Set(Value::Formula(typed)))
        }
        Err(mistake) => {
            widgets::message(ui, Icon::CircleAlert, theme::ERROR, &text::prose(&mistake.to_string()));
            ui.data_mut(|data| data.insert_temp(id, Draft { typed, in_force: in_force.to_owned() }));
            None
        }
    }
}

/// The text with its mistake underlined. Where something is missing, that is the character before the gap.
fn marked(ui: &Ui, text: &str) -> LayoutJob {
    let Range { start, end } = Formula::parse(text).err().map_or(0..0, |mistake| mistake.span);
    let start = if start == end { text.floor_char_boundary(start.saturating_sub(1)) } else { start };
    let plain = TextFormat::simple(TextStyle::Monospace.resolve(ui.style()), theme::TEXT_STRONG);
    let wrong = TextFormat { color: theme::ERROR, underline: Stroke::new(1.5, theme::ERROR), ..plain.clone() };
    let mut job = LayoutJob::default();
    for (part, format) in [(&text[..start], plain.clone()), (&text[start..end], wrong), (&text[end..], plain)] {
        job.append(part, 0.0, format);
    }
    job
}

fn show_help(ui: &mut Ui, param: &Param) {
    let functions = Formula::function_names().collect::<Vec<_>>().join(", ");
    for (heading, body) in [("Values", &*text::prose(param.help)), ("Operators", OPERATORS), ("Functions", &functions)]
    {
        ui.label(widgets::strong(heading));
        ui.add(Label::new(body).wrap());
    }
}
