"""What `cbsnet inspect` writes for people and their tools: the report, the workbook and crack maps."""
