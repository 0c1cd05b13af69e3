MODEL (
  name reference.countries,
  description 'A small table that is kept as a file in the project.',
  kind SEED (path '../../seeds/countries.csv'),
  columns (country_code VARCHAR, country VARCHAR),
  grain country_code
);
