"""Reading a file of ratings in Bystander's own layouts, and what every layout comes to."""
