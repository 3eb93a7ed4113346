"""Reading and writing tables as CSV, TSV, XLSX, JSONL and Parquet."""
