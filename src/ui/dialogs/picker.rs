//! The list from which a filter is added.

use lucide_icons::Icon;

use super::search::{Item, Search};
use crate::filters::{self, Filter, Group, Kind, Param};
use crate::ui::text;

pub fn new() -> Search<&'static Filter> {
    let of_group = |group| filters::ALL.iter().copied().filter(move |filter| filter.group == group);
    let item = |filter: &'static Filter| Item {
        value: filter,
        icon: icon(filter.group),
        name: filter.name,
        note: filter.group.name().to_owned(),
        summary: filter.summary,
        alias: filter.id,
        details: details(filter),
    };
    Search::new("Find a filter", Group::ALL.into_iter().flat_map(of_group).map(item).collect())
}

/// The names of its parameters and their options, and then their help.
fn details(filter: &Filter) -> Vec<String> {
    let names = |param: &Param| {
        let options = if let Kind::Choice(options) = param.kind { options } else { &[] };
        format!("{} {} {} ", param.name, text::name_of(param), options.join(" "))
    };
    vec![filter.params.iter().map(names).collect(), filter.params.iter().flat_map(|param| [param.help, " "]).collect()]
}

fn icon(group: Group) -> Icon {
    match group {
        Group::Tone => Icon::Sun,
        Group::Color => Icon::Palette,
        Group::Blur => Icon::Droplet,
        Group::Detail => Icon::Focus,
        Group::Effects => Icon::Sparkles,
        Group::Geometry => Icon::Crop,
        Group::Data => Icon::Sigma,
    }
}
