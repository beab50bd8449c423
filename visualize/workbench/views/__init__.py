"""What the page shows, as plain data. Each function gives one section of the view in page/common/types.js."""
