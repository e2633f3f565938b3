\set ECHO none
-- Seeded choices and mutations, for property tests.  Include it after begin.sql.
SELECT setseed(0.5) AS seeded \gset

CREATE FUNCTION below(bound int) RETURNS int VOLATILE RETURN floor(random() * bound);
CREATE FUNCTION one_of(VARIADIC choices anyarray) RETURNS anyelement VOLATILE LANGUAGE plpgsql
	AS 'BEGIN RETURN choices[1 + below(cardinality(choices))]; END';

-- Deletes, inserts or replaces one character or two; new ones come from the alphabet.
CREATE FUNCTION mutated(original text, alphabet text) RETURNS text VOLATILE LANGUAGE plpgsql AS $$
BEGIN
	FOR edit IN 0..below(2) LOOP
		original := overlay(original
			PLACING substr(alphabet, 1 + below(length(alphabet)), one_of(0, 1, 1, 1))
			FROM 1 + below(length(original) + 1) FOR below(2));
	END LOOP;
	RETURN original;
END $$;
\set ECHO all
