-- Every function, view and table of the extension has a comment.
SELECT object.type, count(*) > 0 AS exists,
       array_agg(object.identity) FILTER (WHERE obj_description(objid, classid::regclass::name) IS NULL) AS uncommented
FROM pg_depend, pg_identify_object(classid, objid, 0) AS object
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'audit_fdw') AND deptype = 'e'
  AND classid IN ('pg_proc'::regclass, 'pg_class'::regclass)
GROUP BY 1 ORDER BY 1;
