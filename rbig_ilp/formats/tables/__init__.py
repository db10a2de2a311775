"""Tables: delimited text, workbooks, Parquet files and data frames."""
