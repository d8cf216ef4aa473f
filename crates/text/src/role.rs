//! The roles that headings name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Background,
    Objective,
    Methods,
    Results,
    Conclusions,
    /// Registration, funding, copyright and the like.
    Other,
}

impl Role {
    /// In the order of an abstract.
    pub const ALL: [Self; 6] =
        [Self::Background, Self::Objective, Self::Methods, Self::Results, Self::Conclusions, Self::Other];

    pub fn name(self) -> &'static str {
        ["background", "objective", "methods", "results", "conclusions", "other"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.name() == name)
    }
}

/// A set of roles: "Methods and results" names two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Roles(u8);

impl Roles {
    pub const NONE: Self = Self(0);

    pub fn contains(self, role: Role) -> bool {
        self.0 & Self::from(role).0 != 0
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl From<Role> for Roles {
    fn from(role: Role) -> Self {
        Self(1 << role as u8)
    }
}
