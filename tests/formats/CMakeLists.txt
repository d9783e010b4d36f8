serene_tests(formats formats)
