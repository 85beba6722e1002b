add_suite(view_profiles)
