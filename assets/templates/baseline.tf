# The groups, teams and memberships of {{ account }}, as fivekeep read them.
# This has not been planned against a live account. Run `terraform plan`, and apply only once it shows imports alone.
{% if scim %}
# Team members are left out: with SCIM on they belong to the identity provider.
{% endif %}
{% for group in groups %}

resource "fivetran_group" "{{ group.label }}" {
  name = "{{ group.name }}"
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
{% for list in team.lists if list.members %}

resource "fivetran_team_{{ list.kind }}_membership" "{{ team.label }}" {
  team_id = fivetran_team.{{ team.label }}.id
{% for member in list.members %}

  # {{ member.name }}
  {{ list.kind }} {
{% if member.group %}
    group_id = fivetran_group.{{ member.group }}.id
{% else %}
    {{ list.kind }}_id = "{{ member.id }}"
{% endif %}
    role{{ " " * (list.kind | length) }}= "{{ member.role }}"
  }
{% endfor %}
}

import {
  to = fivetran_team_{{ list.kind }}_membership.{{ team.label }}
  id = "{{ team.id }}"
}
{% endfor %}
{% endfor %}
