# The groups and teams of {{ account }}, as fivekeep read them.
# This has not been planned against a live account. Run `terraform plan`, and apply only once it shows imports alone.
# Members, and roles on destinations and connections, are left out: the provider cannot import them, and would try to
# create what exists. Keep those in an access file, which `fivekeep export -o access.toml` writes.
{% for group in groups %}

resource "fivetran_group" "{{ group.label }}" {
  name = "{{ group.name }}"

  # A new name replaces a group, and that deletes it first.
  lifecycle {
    prevent_destroy = true
  }
}

import {
  to = fivetran_group.{{ group.label }}
  id = "{{ group.id }}"
}
{% endfor %}
{% for team in teams %}

resource "fivetran_team" "{{ team.label }}" {
  name        = "{{ team.name }}"
  description = "{{ team.description }}"
  role        = "{{ team.role }}"
{% if not team.role %}

  # The provider requires a role, and this team holds none on the account. It must not be given one by accident.
  lifecycle {
    ignore_changes = [role]
  }
{% endif %}
}

import {
  to = fivetran_team.{{ team.label }}
  id = "{{ team.id }}"
}
{% endfor %}
