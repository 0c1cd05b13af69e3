-- An audit selects the bad rows. If it finds any, readers never see the batch.
AUDIT (name not_negative);

SELECT * FROM @this_model WHERE @column < 0;
