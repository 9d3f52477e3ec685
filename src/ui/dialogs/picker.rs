//! The list from which a filter is added.

use lucide_icons::Icon;

use super::search::{Item, Search};
use crate::filters::{self, Filter, Group};

pub fn new() -> Search<&'static Filter> {
    let of_group = |group| filters::ALL.iter().copied().filter(move |filter| filter.group == group);
    let item = |filter: &'static Filter| Item {
        value: filter,
        icon: icon(filter.group),
        name: filter.name,
        note: filter.group.name().to_owned(),
        summary: filter.summary,
        alias: filter.id,
    };
    Search::new("Find a filter", Group::ALL.into_iter().flat_map(of_group).map(item).collect())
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
