"""Queries of PostgreSQL's catalogue. In each, :table is a table's quoted name."""

# A domain stands for the type beneath it. A view cannot tell which of its columns have a default.
COLUMNS = """
WITH RECURSIVE types (attnum, type, modifier, required) AS (
    SELECT attnum, atttypid, atttypmod, attnotnull FROM pg_attribute
    WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attnum, typbasetype, typtypmod, required OR typnotnull
    FROM types JOIN pg_type ON oid = type AND typtype = 'd'
)
SELECT attname AS name, format_type(type, modifier) AS spelt, required, 1::money::text AS one_unit,
    atthasdef OR attidentity <> '' OR relkind = 'v' OR atttypid <> type AS has_default,
    attgenerated <> '' AS generated, attidentity = 'a' AS fixed,
    atttypid = type AND relkind IN ('r', 'p') AS is_plain, col_description(attrelid, types.attnum) AS comment
FROM types
JOIN pg_type base ON base.oid = type AND typtype <> 'd'
JOIN pg_class ON pg_class.oid = to_regclass(:table)
JOIN pg_attribute ON attrelid = pg_class.oid AND pg_attribute.attnum = types.attnum
ORDER BY types.attnum
"""

KIND = """
SELECT relkind = 'v' AS is_view, row_security_active(oid) AS has_policies
FROM pg_class WHERE oid = to_regclass(:table)
"""

# A DELETE reaches a table's partitions and heirs, and the tables beneath a view.
CASCADES = """
WITH RECURSIVE links (above, below) AS (
    SELECT inhparent, inhrelid FROM pg_inherits
    UNION ALL
    SELECT ev_class, refobjid FROM pg_rewrite JOIN pg_depend ON objid = pg_rewrite.oid
    WHERE ev_type = '1' AND classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass
), reached (oid) AS (
    SELECT to_regclass(:table)::oid UNION SELECT below FROM links JOIN reached ON above = oid
), itself (oid) AS (
    SELECT to_regclass(:table)::oid UNION SELECT inhrelid FROM pg_inherits JOIN itself ON inhparent = oid
)
SELECT DISTINCT relname AS name, nspname AS schema,
    has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(conrelid, 'SELECT')
        AND NOT row_security_active(conrelid) AS visible
FROM pg_constraint
JOIN pg_class ON pg_class.oid = conrelid
JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd')
    AND confrelid IN (TABLE reached) AND conrelid NOT IN (TABLE itself)
"""

# The sequence of an identity or serial column, or of a default that is a bare nextval.
SEQUENCES = """
SELECT attname AS column, seqrelid::regclass::text AS name, seqincrement > 0 AS rises, seqmin, seqmax,
    has_sequence_privilege(seqrelid, 'SELECT') AND has_sequence_privilege(seqrelid, 'UPDATE')
        AND has_column_privilege(attrelid, attnum, 'SELECT') AS allowed
FROM pg_attribute
LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
JOIN pg_sequence ON pg_get_expr(adbin, adrelid) = format('nextval(%L::regclass)', seqrelid::regclass)
    OR seqrelid IN (
        SELECT objid FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
            AND deptype = 'i'
    )
WHERE attrelid = to_regclass(:table) AND atttypid IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype)
"""
DEFERRED = """
SELECT connamespace::regnamespace || '.' || quote_ident(conname) FROM pg_constraint
WHERE conrelid = to_regclass(:table) AND condeferred
"""
