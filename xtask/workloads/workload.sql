-- Exercises the parser, the planner, the virtual machine and the B-trees. Every query orders its rows.

PRAGMA foreign_keys = ON;

CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, region INT);
CREATE TABLE sale (
  id INTEGER PRIMARY KEY,
  customer INT REFERENCES customer ON DELETE CASCADE,
  day TEXT,
  cents INT CHECK (cents >= 0),
  note BLOB
);
CREATE TABLE audit (customer INT PRIMARY KEY, changes INT) WITHOUT ROWID;
CREATE TRIGGER count_changes AFTER UPDATE ON sale BEGIN
  INSERT INTO audit VALUES (new.customer, 1) ON CONFLICT DO UPDATE SET changes = changes + 1;
END;
CREATE VIEW noise AS
  WITH RECURSIVE step(n, x) AS (
    VALUES (1, 1) UNION ALL SELECT n + 1, x * 48271 % 2147483647 FROM step WHERE n < 12000)
  SELECT * FROM step;

BEGIN;
INSERT INTO customer SELECT n, printf('%s-%04x', char(97 + x % 26), n), x % 7 FROM noise LIMIT 400;
INSERT INTO sale
  SELECT n, 1 + x % 400, date('2020-01-01', '+' || (x / 7 % 1000) || ' days'), x / 11 % 50000,
         iif(n % 500 = 0, zeroblob(9000), NULL)
  FROM noise;
CREATE INDEX by_customer ON sale (customer, day);
CREATE INDEX large ON sale (cents DESC) WHERE cents > 40000;
COMMIT;
ANALYZE;

SELECT region, count(*), sum(cents), printf('%.2f', avg(cents)), min(day), count(DISTINCT day)
  FROM sale JOIN customer ON customer.id = customer GROUP BY region ORDER BY region;

SELECT month, total, rank() OVER (ORDER BY total DESC), sum(total) OVER (ORDER BY month ROWS 2 PRECEDING)
  FROM (SELECT strftime('%Y-%m', day) AS month, sum(cents) AS total FROM sale GROUP BY 1)
  ORDER BY month;

SELECT upper(name), (SELECT max(cents) FROM sale WHERE customer = c.id) AS best
  FROM customer AS c
  WHERE name LIKE '%1_' AND name GLOB '[a-m]*'
    AND EXISTS (SELECT 1 FROM sale WHERE customer = c.id AND cents > 49000)
  ORDER BY best DESC, name;

SELECT customer FROM sale WHERE cents < 300
  INTERSECT SELECT customer FROM sale WHERE cents > 49000
  EXCEPT SELECT id FROM customer WHERE region IN (0, 3) ORDER BY 1;

SELECT key, value ->> 'name', hex(substr(value ->> 'name', -2))
  FROM json_each((SELECT json_group_array(json_object('name', name) ORDER BY id) FROM customer WHERE id < 6))
  ORDER BY key;

UPDATE sale SET cents = cents * 9 / 10 WHERE day BETWEEN '2021-01-01' AND '2021-06-30';
SAVEPOINT mistake;
DELETE FROM sale WHERE id % 2 = 0;
ROLLBACK TO mistake;
RELEASE mistake;
DELETE FROM customer WHERE region = 2;
ALTER TABLE sale RENAME COLUMN cents TO price;
VACUUM;

SELECT count(*), sum(price), sum(length(note)), sum(coalesce(changes, 0))
  FROM sale LEFT JOIN audit USING (customer);
PRAGMA integrity_check;
