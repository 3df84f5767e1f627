-- The certificate that the coordinator made, and its private key, as PEM. Tokens carry its fingerprint, so it must go
-- wherever the database goes.
ALTER TABLE meta ADD COLUMN certificate TEXT;
