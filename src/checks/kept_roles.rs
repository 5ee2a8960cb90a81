//! Direct roles that someone keeps by a dated exception for `direct-grant`.

use super::{Check, Finding};
use crate::account::{DestinationId, Object, Role, User, destination_grants};
use crate::facts::Facts;

impl Facts<'_> {
    /// As an exception lists it: "Edit Destination on finance_prod".
    pub fn name_of_kept_role(self, id: &DestinationId, role: &Role) -> String {
        let account = self.account;
        format!(
            "{} on {}",
            account.roles.name(role),
            account.destination_name(id)
        )
    }

    pub fn keeps_directly(self, user: &User, id: &DestinationId, role: &Role) -> bool {
        self.exceptions(Check::DirectGrant.id(), &user.email)
            .any(|exception| exception.covers_role(&self.name_of_kept_role(id, role)))
    }

    /// Those of their direct roles on destinations that an exception covers.
    pub fn kept_roles(self, user: &User) -> Vec<(&DestinationId, &Role)> {
        destination_grants(&user.grants)
            .filter(|(id, role)| self.keeps_directly(user, id, role))
            .collect()
    }

    /// What an exception for a finding is to list, so that it covers no role that comes later.
    pub fn roles_behind(self, finding: &Finding) -> Vec<String> {
        let (Check::DirectGrant, Object::User(id)) = (finding.check, &finding.object) else {
            return Vec::new();
        };
        let user = self.account.users.get(id).into_iter();
        user.flat_map(|user| destination_grants(&user.grants))
            .map(|(id, role)| self.name_of_kept_role(id, role))
            .collect()
    }

    pub(super) fn keeps_every_direct_role(self, user: &User) -> bool {
        destination_grants(&user.grants).all(|(id, role)| self.keeps_directly(user, id, role))
    }
}
