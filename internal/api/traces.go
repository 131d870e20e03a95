package api

func (s *Server) connectRoutes() []route { return nil }
