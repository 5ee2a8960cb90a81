//! What a destination or a connection costs.

use crate::cost::{Extent, Figures, Statement};
use crate::tui::content::{Line, Target, dim, link};
use crate::tui::scene::Scene;

/// The figures of a destination or a connection. Any other target stands for the whole account.
pub fn figures_of<'a>(statement: &'a Statement, target: &Target) -> Option<&'a Figures> {
    match target {
        Target::Spend(id) => statement.destination(id).map(|line| &line.figures),
        Target::Stream(stream) => statement.connection(stream).map(|line| &line.figures),
        _ => Some(&statement.figures),
    }
}

pub fn extent(target: &Target) -> Extent {
    match target {
        Target::Stream(_) => Extent::PartOfDestination,
        _ => Extent::WholeDestinations,
    }
}

/// The cost of a row of the Cost tab in the latest whole month, as a link to that row.
pub fn cost_line(scene: Scene, target: Target) -> Option<Line> {
    let statement = scene.usual_month()?;
    let figures = figures_of(statement, &target)?;
    let basis = figures.basis(extent(&target));
    let cost = format!("{} in {} ({basis})", figures.usd, statement.period());
    Some(Line::new([dim("cost")], [link(cost, target)]))
}
