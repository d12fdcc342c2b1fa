"""Tables, charts, HTML reports and exported code."""
