//! The console's pages, and where input goes.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Page {
    Home,
    Destinations,
    Users,
    Teams,
    Roles,
    Keys,
    Cost,
    Activity,
    Harden,
    Matrix,
    #[strum(to_string = "Access review")]
    AccessReview,
    Connections,
    History,
    Review,
}

/// The pages in the tab bar, with their digits.
pub const TABS: &[(char, Page)] = &[
    ('0', Page::Home),
    ('1', Page::Destinations),
    ('2', Page::Users),
    ('3', Page::Teams),
    ('4', Page::Roles),
    ('5', Page::Keys),
    ('6', Page::Cost),
    ('7', Page::Activity),
    ('8', Page::Harden),
];

/// The pages that a wide tab bar has room for too, with their keys.
pub const SIDE_PAGES: &[(char, Page)] = &[
    ('C', Page::Connections),
    ('H', Page::History),
    ('X', Page::Matrix),
    ('Q', Page::AccessReview),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Focus {
    List,
    Detail,
}

/// What a click can land on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hit {
    Tab(Page),
    Column(usize),
    Row(usize),
    Line(usize),
    List,
    Detail,
    Option(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mouse {
    /// It scrolls and selects rows.
    #[default]
    Captured,
    /// It is the terminal's, for selecting text.
    Released,
}

/// From this width on, list and detail are both worth their room.
pub const WIDE: u16 = 120;
