//! What the Cost tab's chart shows: each month, stacked by destination.

use std::cmp::Reverse;

use itertools::Itertools;

use super::question::{CostQuestion, CostView};
use crate::cost::{Cents, Month, Statement};
use crate::tui::content::Target;
use crate::tui::scene::Scene;
use crate::tui::views::common;

/// With the others as one more, that is as many as can be told apart without colour.
const NAMED_DESTINATIONS: usize = 3;

pub struct Chart {
    /// The name of each part of a bar, from the bottom up.
    pub legend: Vec<String>,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub month: Month,
    pub parts: Vec<Cents>,
    /// What the rest of a month under way will add.
    pub estimate: Cents,
}

impl Bar {
    pub fn total(&self) -> Cents {
        self.parts.iter().copied().sum::<Cents>() + self.estimate
    }
}

/// The whole account, or the destination or connection that is selected in the breakdown.
pub fn chart(scene: Scene, view: &CostView, selected: Option<&Target>) -> Chart {
    let account = scene.account();
    let statements = scene.analysis().statements();
    let whole = selected
        .filter(|_| view.question == CostQuestion::Breakdown)
        .unwrap_or(&Target::Overview);
    let (named, rest) = match whole {
        Target::Spend(id) => (Vec::new(), Some(account.destination_name(id).to_owned())),
        Target::Stream(stream) => (Vec::new(), Some(stream.connection.clone())),
        _ => {
            let lines = statements
                .iter()
                .flat_map(|statement| &statement.destinations);
            let totals = lines
                .map(|line| (&line.id, line.figures.usd))
                .into_grouping_map()
                .sum();
            let mut ids = totals
                .keys()
                .copied()
                .sorted_by_key(|id| (Reverse(totals[id]), *id));
            let named = ids.by_ref().take(NAMED_DESTINATIONS).collect_vec();
            (named, ids.next().map(|_| "others".to_owned()))
        }
    };
    let bar = |statement: &Statement| {
        let figures = common::figures_of(statement, whole)
            .copied()
            .unwrap_or_default();
        let cost_of = |id| {
            statement
                .destination(id)
                .map(|line| line.figures.usd)
                .unwrap_or_default()
        };
        let mut parts = named.iter().map(|id| cost_of(id)).collect_vec();
        if rest.is_some() {
            parts.push(figures.usd - parts.iter().copied().sum());
        }
        let estimate = figures
            .month_end
            .map_or(Cents(0), |end| (end - figures.usd).max(Cents(0)));
        Bar {
            month: statement.month,
            parts,
            estimate,
        }
    };
    let bars = statements.iter().map(bar).collect();
    let names = named
        .iter()
        .map(|id| account.destination_name(id).to_owned());
    Chart {
        legend: names.chain(rest).collect(),
        bars,
    }
}
