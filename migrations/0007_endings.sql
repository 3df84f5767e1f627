-- How a lease ended, more finely than `outcome`, whose 'crashed' covers several endings with different cures.
-- NULL for a job that was done, and for an attempt from before this column.
ALTER TABLE attempts ADD COLUMN ending TEXT;
