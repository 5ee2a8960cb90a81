-- Who changed what in Fivetran in the last 30 days, from the Platform Connector's log. Dialect: {{ dialect }}.
-- The event's name is in message_event; the column called event is only its severity.
-- The actor in message_data is an address until October 2025 and a user id since.
SELECT DISTINCT
    l.time_stamp,
    l.message_event,
    u.email AS actor,
    l.connection_id,
    {{ payload }} AS message_data
FROM {{ log }} AS l
LEFT JOIN {{ user }} AS u
{% if dialect == "bigquery" %}
    ON u.id = JSON_VALUE(l.message_data, '$.actor')
{% else %}
    ON {{ payload }} LIKE '%"' || u.id || '"%'
{% endif %}
WHERE l.time_stamp >= {{ since }}
    AND {{ payload }} LIKE '%"actor"%'
ORDER BY 1 DESC;
